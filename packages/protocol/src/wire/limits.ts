/** Kafka holds compact strings to the limit that the int16 length sets for the others. */
export const MAX_STRING_BYTES = 0x7fff;

/** Across all the arrays of a message: an element takes a byte on the wire, but tens on the heap. */
export const MAX_MESSAGE_ELEMENTS = 2_000_000;

/**
 * Bounds the objects that a request makes its reader build. An entry is a topic, a partition, a group or any
 * other structure or name in an array. Long strings count too, by their length.
 */
export interface EntryAllowance {
  readonly max: number;
  used: number;
}

export const STRING_BYTES_PER_ENTRY = 256;
