/** A value now or later. Most of a chain's code is synchronous, and should not pay for a promise at every call. */
export type Eventual<Value> = Value | Promise<Value>;

export function whenReady<Value, Result>(value: Eventual<Value>, use: (ready: Value) => Result): Eventual<Result> {
  return value instanceof Promise ? value.then(use) : use(value);
}
