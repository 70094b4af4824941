/** A column's name without case or separators, so that "Order ID", `order_id` and `orderId` are equal. */
export function nameKey(name: string): string {
  // A mark at its start is part of the name: a database's export has `_id` beside `id`.
  return name
    .normalize("NFKC")
    .toLowerCase()
    .trim()
    .replace(/(?<=.)[\s_.:-]/g, "");
}

/** The name itself if it is there, and otherwise another spelling of it. */
export function findName(names: readonly string[], name: string): string | undefined {
  return names.includes(name) ? name : names.find((other) => nameKey(other) === nameKey(name));
}
