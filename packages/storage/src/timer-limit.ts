/** Timers cannot wait longer: about 25 days. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
