export const EXIT = {
  /** Whatever the model scored. */
  done: 0,
  checkFailed: 1,
  setup: 2,
  incomplete: 3,
  /** Apart from 1, so that a crash can never pass for a regression. */
  bug: 70,
  interrupted: 130,
} as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];
