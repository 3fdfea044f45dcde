/** Since the Unix epoch, with fractions, and never going back. */
export function nowMs(): number {
  return performance.timeOrigin + performance.now();
}

export function roundToTenth(value: number): number {
  return Math.round(value * 10) / 10;
}

/** Looks often at first, and then so that waiting adds about a twentieth to what is measured. */
export function pollDelayMs(sinceMs: number): number {
  return Math.min(2 + (nowMs() - sinceMs) / 20, 250);
}
