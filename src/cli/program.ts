// The commands. A command's flags and its code load only when it is named, which keeps --help quick.
import { Command, CommanderError } from "commander";
import { VERSION } from "../base/version.js";
import { printable } from "../base/words.js";
import { COMMANDS, type CommandName } from "./commands.js";
import { EXIT, type ExitCode } from "./exit-codes.js";

const examples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  chaingrade ${line}`).join("\n")}`;

const newProgram = (): Command =>
  new Command("chaingrade")
    .description(
      "Measures how often a multi-step agent on a local model is right, which step is to blame, and what fixes it.",
    )
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError("Add --help for the options.")
    // A mistyped flag is echoed, and may hold a host with its password.
    .configureOutput({
      outputError: (text, write) => write(printable(text.replace(/(:\/\/|=)[^\s']*:[^\s']*@/g, "$1"))),
    })
    .addHelpText(
      "after",
      `${examples("demo", "run --model granite3.3:2b", "study --models smollm2:1.7b,granite3.3:2b --docs 40")}

Exit codes:
  0 done, whatever the model scored    1 a gate or check failed
  2 usage or set-up    3 incomplete    130 interrupted`,
    );

/** Runs one command line to its end, and says on standard error what went wrong, if anything did. */
export async function runProgram(words: string[]): Promise<ExitCode> {
  const program = newProgram();
  let exitCode: ExitCode = EXIT.done;
  const commands = Object.entries(COMMANDS).map(([name, { group, summary, examples: lines, load, ...rest }]) =>
    program
      .command("takes" in rest ? `${name} ${rest.takes}` : name)
      .helpGroup(group)
      .description(summary)
      .addHelpText("after", examples(...lines))
      .action(async (...args) => {
        exitCode = (await Reflect.apply(await load(), undefined, args)) ?? EXIT.done;
      }),
  );
  try {
    const named = words.map((word) => commands.find((command) => command.name() === word)).find(Boolean);
    if (named) {
      const [{ addFlags }, { COMMAND_FLAGS }] = await Promise.all([
        import("./add-flags.js"),
        import("./command-flags.js"),
      ]);
      addFlags(named, COMMAND_FLAGS[named.name() as CommandName]);
    }
    // The words after -- are an agent's command, wherever they cannot be the command's own argument.
    const end = words.indexOf("--");
    const takesAgent = named?.options.some(({ long }) => long === "--agent");
    const hasCommand =
      end >= 0 &&
      takesAgent &&
      (named?.registeredArguments.length === 0 || words.some((word) => word.startsWith("--expect")));
    if (hasCommand) named?.setOptionValueWithSource("command", words.slice(end + 1), "cli");
    await program.parseAsync(hasCommand ? words.slice(0, end) : words, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.setup;
    return (await import("./fail.js")).failWith(error);
  }
}
