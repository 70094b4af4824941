/** A column's name without regard to case or what parts its words: "Order ID" is `order_id` and `orderId`. */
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
