// Arithmetic that a model wrote. It is parsed, and worked out in decimals. Nothing in it is ever run.
import Big from "big.js";
import jsep from "jsep";

const LONGEST = 1000;
const OPERATIONS = { "+": "plus", "-": "minus", "*": "times", "/": "div" } as const;

/** Undefined unless it is numbers, the four operations and brackets. A result after an equals sign is ignored. */
export function workOut(text: string): number | undefined {
  const [expression = ""] = text.split("=");
  const plain = expression
    .replace(/[×·]| x /g, "*")
    .replaceAll("÷", "/")
    .replaceAll("−", "-")
    .replace(/\p{Sc}|(?<=\d),(?=\d{3}(?!\d))/gu, "");
  if (plain.length > LONGEST || !/^[\d\s.+*/()-]+$/.test(plain)) return undefined;
  try {
    const result = valueOfNode(jsep(plain) as jsep.CoreExpression).toNumber();
    return Number.isFinite(result) ? result + 0 : undefined;
  } catch {
    return undefined;
  }
}

function valueOfNode(node: jsep.CoreExpression): Big {
  const of = (part: jsep.Expression): Big => valueOfNode(part as jsep.CoreExpression);
  if (node.type === "Literal") return new Big(node.raw);
  if (node.type === "UnaryExpression") return node.operator === "-" ? of(node.argument).neg() : of(node.argument);
  if (node.type !== "BinaryExpression" || !(node.operator in OPERATIONS)) throw new Error("not arithmetic");
  return of(node.left)[OPERATIONS[node.operator as keyof typeof OPERATIONS]](of(node.right));
}
