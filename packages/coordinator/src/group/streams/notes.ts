import type { RequestOf, StreamsGroupHeartbeatApi } from '@odradek/protocol';

/** Members report again every minute, and the offsets only guide the assignor. So those beyond this are dropped. */
const MAX_OFFSETS_PER_GROUP = 200_000;

type Report = Pick<RequestOf<typeof StreamsGroupHeartbeatApi>, 'taskOffsets' | 'taskEndOffsets'>;
type TaskOffsets = { [Field in keyof Report]: NonNullable<Report[Field]> };

/** What a coordinator remembers of a streams group and, as in Kafka, does not store. */
export class Notes {
  /** The member that first asked for the whole application to end. */
  shutdownRequester: string | undefined;
  /** Members that start together get their first tasks together, at this time. */
  firstAssignmentMs = 0;
  readonly #offsets = new Map<string, TaskOffsets>();

  /** What a report leaves out has not changed. */
  offsetsOf(memberId: string, report?: Report): TaskOffsets {
    const known = this.#offsets.get(memberId);
    return {
      taskOffsets: report?.taskOffsets ?? known?.taskOffsets ?? [],
      taskEndOffsets: report?.taskEndOffsets ?? known?.taskEndOffsets ?? [],
    };
  }

  keepOffsets(memberId: string, report: Report): void {
    if (report.taskOffsets === null && report.taskEndOffsets === null) return;
    this.#offsets.set(memberId, this.offsetsOf(memberId, report));
    let count = 0;
    for (const { taskOffsets, taskEndOffsets } of this.#offsets.values())
      count += taskOffsets.length + taskEndOffsets.length;
    if (count > MAX_OFFSETS_PER_GROUP) this.#offsets.delete(memberId);
  }

  keepOnly(members: ReadonlyMap<string, unknown>): void {
    for (const memberId of this.#offsets.keys()) if (!members.has(memberId)) this.#offsets.delete(memberId);
  }
}
