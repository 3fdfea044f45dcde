/** Kafka holds compact strings to the limit that the int16 length sets for the others. */
export const MAX_STRING_BYTES = 0x7fff;

/** Across all the arrays of a message: an element takes a byte on the wire, but tens on the heap. */
export const MAX_MESSAGE_ELEMENTS = 2_000_000;
