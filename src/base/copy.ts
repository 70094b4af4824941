/**
 * A deep copy of lists, plain objects and the built-in collections. An instance of any other class is shared.
 * structuredClone would strip such an instance of its methods, and is several times slower.
 */
export function copyOf<T>(value: T, copies = new Map<unknown, unknown>()): T {
  if (typeof value !== "object" || value === null) return value;
  const known = copies.get(value);
  if (known) return known as T;
  if (Array.isArray(value)) {
    const list: unknown[] = [];
    copies.set(value, list);
    for (const entry of value) list.push(copyOf(entry, copies));
    return list as T;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) {
    const isCollection = value instanceof Date || value instanceof Set || value instanceof Map;
    return isCollection ? Reflect.construct(value.constructor, [value]) : value;
  }
  const copy = { ...value } as Record<string, unknown>;
  copies.set(value, copy);
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = copyOf(copy[key], copies);
  return copy as T;
}
