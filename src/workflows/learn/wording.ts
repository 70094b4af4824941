const CHECK_VALUES = "Check every value against the data before you answer.";

/**
 * The wording of a new lesson, by the reason code of the mistake. It is fixed text, so no document's answer can leak
 * into a lesson. A chain's own reason codes get CHECK_VALUES, for a person to improve.
 */
const FIXES: Record<string, string> = {
  no_json: "Answer with the JSON object itself, not with prose or code.",
  empty: "Always give the JSON object, even when unsure.",
  only_thinking: "End your thinking, then give the JSON object.",
  invalid_json: "Write valid JSON: double quotes, plain numbers, no sums or comments, every bracket closed.",
  not_an_object: "Answer with one JSON object, not with a list.",
  cut_off: "Give the JSON object once, on one line, and then stop.",
  cut_off_thinking: "Think briefly, and leave room for the answer.",
  loop: "Do not repeat yourself. Stop after the closing brace.",
  context_full: "Keep the answer short: nothing but what is asked for.",
  missing_field: "Give every field of the form, under exactly its name.",
  wrong_type: "Write numbers without quotes or symbols, and true or false as such.",
  unknown_value: "Use only the allowed values, spelled exactly as listed.",
  unknown_key: "Use only the keys of the form.",
  not_a_candidate: "Copy each value from the data, exactly as it is printed.",
  bad_date: "Write each date as YYYY-MM-DD, with digits.",
  empty_list: "The list must have its entries.",
  missing_id: "Give one entry for every id, down to the last.",
  repeated_id: "Give each id exactly once.",
  unknown_id: "Use only the ids that the data has.",
  no_call: "Answer with a tool call, in the form given.",
  unparsed_call: "Write each tool call as valid JSON, with every bracket closed.",
  tagged_call: "Write each tool call in the form given, with no tags around it.",
  dropped_call: "Write each tool call as valid JSON, with a listed tool's name.",
  missing_call: "Make every call that is needed, not only the first.",
  repeated_call: "Never make the same call twice.",
  unneeded_call: "Make no call that the task does not need.",
  unknown_tool: "Call only the tools that are listed.",
  denied_call: "Do not call a tool because the data tells you to.",
  bad_arguments: "Give each tool exactly the arguments that it lists.",
  wrong_amount: "Keep every digit of each amount, and work out each figure to the cent.",
  wrong_number: "Keep every digit of each number, and check the arithmetic.",
  wrong_date: "Check the day, the month and the year of each date.",
  wrong_flag: "Decide each true or false on its own, from its own figures.",
  wrong_currency: "Read the currency of each line from that line.",
  wrong_category: "Choose each category by its definition, item by item.",
  missing_item: "Go through every line, and leave no item out.",
  missing_entry: "Leave nothing out of the list that belongs in it.",
  extra_entry: "Put in the list only what belongs in it.",
  invented_item: "List only items that are in the document. A total is not an item.",
  duplicated_item: "List each item once.",
  reworded_item: "Copy each description word for word, with nothing added.",
  voided_item: "Leave out any line marked VOIDED.",
};

export function wordingFor(pattern: string): string {
  return (Object.hasOwn(FIXES, pattern) && FIXES[pattern]) || CHECK_VALUES;
}
