import { sleep } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import type { LocalBroker } from '../local-broker.ts';
import type { ControllerClient } from '../peers/controller-client.ts';
import { ControlledShutdown } from '../peers/peer-messages.ts';

const RETRY_INTERVAL_MS = 50;

/** Asks the controller until this broker leads nothing that another could, or time is up. */
export async function moveLeadershipAway(
  { platform, settings }: LocalBroker,
  controller: ControllerClient,
  brokerEpoch: number,
): Promise<void> {
  const { clock, logger } = platform;
  const request = { brokerId: settings.brokerId, brokerEpoch };
  const startMs = clock.monotonicMs();
  const elapsedMs = (): number => Math.round(clock.monotonicMs() - startMs);
  let obstacle = 'no controller answered';
  while (elapsedMs() < settings.controlledShutdownTimeoutMs) {
    const timeoutMs = settings.controlledShutdownTimeoutMs - elapsedMs();
    const answer = await controller.request(ControlledShutdown, request, timeoutMs);
    if (!answer) break;
    const { errorCode, remainingPartitionCount } = answer.response;
    if (errorCode === ErrorCode.NONE && remainingPartitionCount === 0) {
      logger.info(`Controlled shutdown moved leadership away in ${elapsedMs()} ms`);
      return;
    }
    obstacle =
      errorCode === ErrorCode.NONE
        ? `${remainingPartitionCount} partitions have no other in-sync replica`
        : 'the controller does not know this registration';
    await sleep(clock, RETRY_INTERVAL_MS);
  }
  logger.warn(`Controlled shutdown gave up after ${elapsedMs()} ms: ${obstacle}`);
}
