import type { VNode } from 'preact';
import type { BytesView } from '../../query-messages.ts';
import { formatCount, plural } from '../format.ts';
import { dumpHex, spaceHex } from './format.ts';

/** Hexadecimal is long, and tells little at a glance. */
const MAX_INLINE_HEX_BYTES = 32;

/** Says when they are not text, and when they are not all there. */
export function Bytes({ bytes, isWhole = false }: { bytes: BytesView | null; isWhole?: boolean }): VNode {
  if (!bytes?.sizeBytes) return <i class="muted">{bytes ? 'empty' : 'null'}</i>;
  const { content, isHex, sizeBytes, integer } = bytes;
  const shownBytes = isHex && !isWhole ? Math.min(bytes.shownBytes, MAX_INLINE_HEX_BYTES) : bytes.shownBytes;
  const isCut = shownBytes < sizeBytes;
  const size = plural(sizeBytes, 'byte');
  const notes = [
    isHex && 'hex',
    integer !== undefined && `the integer ${integer}`,
    isCut ? `cut: the first ${formatCount(shownBytes)} of ${size}` : isWhole && size,
  ].filter(Boolean);
  const hex = content.slice(0, 2 * shownBytes);
  return (
    <span class="bytes">
      {!isHex && <code>{content}</code>}
      {isHex &&
        (isWhole ? <code class="hex dump">{dumpHex(hex)}</code> : <code class="hex">{spaceHex(hex)}</code>)}
      {notes.length > 0 && (
        <>
          {' '}
          <small>({notes.join(', ')})</small>
        </>
      )}
    </span>
  );
}
