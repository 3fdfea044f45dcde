import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { IsLive } from '../live/is-live.ts';
import { Button, type ButtonProps } from './button.tsx';

/** Cannot be pressed again until its action is done. */
export function ActionButton({
  run,
  isEnabled = true,
  ...rest
}: Omit<ButtonProps, 'onPress'> & { run: () => Promise<void> }): VNode {
  const [isBusy, setBusy] = useState(false);
  const isLive = useContext(IsLive);
  function onPress({ detail: clickCount }: MouseEvent) {
    // By the second click of a double one, the button may stand for the opposite.
    if (clickCount > 1) return;
    setBusy(true);
    void run().finally(() => setBusy(false));
  }
  return <Button {...rest} isEnabled={isEnabled && isLive && !isBusy} onPress={onPress} />;
}
