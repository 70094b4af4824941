/**
 * A deep copy of lists, plain objects and the built-in collections. An instance of any other class is shared,
 * where structuredClone would strip it of its methods, and is several times slower.
 */
export function copyOf<T>(value: T, copies = new Map<unknown, unknown>()): T {
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value) as T;
  if (value instanceof Date || value instanceof Set || value instanceof Map) {
    return Reflect.construct(value.constructor, [value]);
  }
  if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return value;
  const copy = (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
  copies.set(value, copy);
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = copyOf(copy[key], copies);
  return copy as T;
}
