import type { Outcome, ReassignmentRequest, TopicImage } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { encodeTopicAssignment } from '@odradek/zookeeper';
import { isRefusal, refuse } from '../../decisions/partition.ts';
import { checkReplicas } from '../../decisions/placement.ts';
import { checkReplicationFactor, reassign } from '../../decisions/reassignment.ts';
import { MAX_ASSIGNMENT_BYTES } from '../../store/metadata-store.ts';
import type { ControllerContext } from '../controller-context.ts';
import { findPartition, handleEach, SUCCESS } from './outcomes.ts';

/** Only starts or cancels them. Each completes in `reconcilePartition`, once its new replicas are in sync. */
export async function alterReassignments(
  context: ControllerContext,
  { reassignments, keepsReplicationFactor }: ReassignmentRequest,
): Promise<Outcome[]> {
  const znodeBytes = new Map<TopicImage, number>();
  const outcomes = await handleEach(context, reassignments, (reassignment) => {
    const found = findPartition(context, reassignment);
    if (isRefusal(found)) return found;
    const { topic, state } = found;
    const { replicas } = reassignment;
    const isAvailable = (id: number): boolean => state.replicas.includes(id) || context.channels.has(id);
    const decided =
      (replicas && checkReplicas(replicas, isAvailable)) ??
      (replicas && keepsReplicationFactor ? checkReplicationFactor(state, replicas) : undefined) ??
      reassign(state, replicas, context.factsOf(topic, state));
    if (isRefusal(decided)) return decided;

    const grownBytes = replicas ? JSON.stringify([decided.replicas, decided.replicas]).length + 16 : 0;
    const bytes = (znodeBytes.get(topic) ?? encodeTopicAssignment(topic).length) + grownBytes;
    if (replicas && bytes > MAX_ASSIGNMENT_BYTES) {
      return refuse(
        ErrorCode.INVALID_REPLICA_ASSIGNMENT,
        "The topic's znode is full. Move fewer partitions at a time.",
      );
    }
    znodeBytes.set(topic, bytes);
    context.reconcile(topic, state, decided);
    return SUCCESS;
  });
  const count = outcomes.filter((outcome) => outcome === SUCCESS).length;
  if (count > 0) context.logger.info(`Changing the reassignment of ${count} partitions`);
  return outcomes;
}
