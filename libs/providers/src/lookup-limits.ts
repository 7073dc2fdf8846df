/** For all pages of one lookup, unless the contract's `timeout` is longer. */
export const MAX_LOOKUP_TIME = 120_000;

/** Two records already show a duplicate. More only help the person who cleans up. */
export const MAX_RECORDS = 20;
