/** What a view covers and how old it is. Every answer that a tab shows carries one. */
export interface Coverage {
  /** A sentence, such as "The newest 50 records of 30 partitions." */
  readonly scope: string;
  /** Of its oldest part, when it was sent. An age and not a time, since the page has a clock of its own. */
  readonly ageMs: number;
  /** A sentence for each thing that could not be read, with the reason. While there is one, "none" is not known. */
  readonly unread: readonly string[];
  /** A sentence for each thing that was left out to stay within a limit. */
  readonly cut: readonly string[];
}
