/** Up to this many objects, a list finds one faster than a Map does. */
const FEW = 100;

/** The copy of each object that has been met, so that one which occurs twice, or holds itself, still does in the copy. */
class Copies {
  private readonly originals: object[] = [];
  private readonly copies: object[] = [];
  private later: Map<object, object> | undefined;

  of(original: object): object | undefined {
    const at = this.originals.indexOf(original);
    return at < 0 ? this.later?.get(original) : this.copies[at];
  }

  add<Copy extends object>(original: object, copy: Copy): Copy {
    if (this.copies.length < FEW) this.copies[this.originals.push(original) - 1] = copy;
    else this.later = (this.later ?? new Map()).set(original, copy);
    return copy;
  }
}

/**
 * A deep copy of lists, plain objects and the built-in collections. An instance of any other class is shared,
 * where structuredClone would strip it of its methods, and is several times slower.
 */
export function copyOf<T>(value: T, copies = new Copies()): T {
  if (typeof value !== "object" || value === null) return value;
  const known = copies.of(value);
  if (known) return known as T;
  if (Array.isArray(value)) {
    const list = copies.add<unknown[]>(value, []);
    for (const entry of value) list.push(copyOf(entry, copies));
    return list as T;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) {
    const isCollection = value instanceof Date || value instanceof Set || value instanceof Map;
    return isCollection ? Reflect.construct(value.constructor, [value]) : value;
  }
  const copy = copies.add(value, { ...value } as Record<string, unknown>);
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = copyOf(copy[key], copies);
  return copy as T;
}
