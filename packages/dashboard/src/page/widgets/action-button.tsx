import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Button, type ButtonProps } from './button.tsx';

/** Cannot be pressed again until its action is done. */
export function ActionButton({
  run,
  isEnabled = true,
  ...rest
}: Omit<ButtonProps, 'onPress'> & { run: () => Promise<void> }): VNode {
  const [isBusy, setBusy] = useState(false);
  function onPress() {
    setBusy(true);
    void run().finally(() => setBusy(false));
  }
  return <Button {...rest} isEnabled={isEnabled && !isBusy} onPress={onPress} />;
}
