export const EXIT = {
  /** The command finished, whatever the model scored. */
  done: 0,
  checkFailed: 1,
  setup: 2,
  incomplete: 3,
  /** It differs from 1, so that a crash is never taken for a regression. */
  bug: 70,
  interrupted: 130,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];
