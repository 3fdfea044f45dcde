/** npm passes on a signal that the terminal has sent to both of us, so one Ctrl+C can arrive twice. */
const SIGNAL_ECHO_MS = 500;

/** Wraps a listener for signals, so that it does not hear such an echo. */
export function withoutEcho(listener: (signal: NodeJS.Signals) => void): (signal: NodeJS.Signals) => void {
  let heardAtMs = -Infinity;
  return (signal) => {
    if (performance.now() - heardAtMs <= SIGNAL_ECHO_MS) return;
    heardAtMs = performance.now();
    listener(signal);
  };
}
