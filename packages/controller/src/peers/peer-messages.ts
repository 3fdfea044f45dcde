// What control threads say to each other, beside the messages of the metadata package.
import { defineMethod } from '@odradek/rpc';

export const Ping = defineMethod<null, null>('Ping');

/** From a broker to the controller: its replica report has changed, so a push would fetch a new one. */
export const ReplicasChanged = defineMethod<null>('ReplicasChanged');

/**
 * The control connection to this incarnation has closed. The controller tells the brokers, and each control thread
 * tells its main thread. It is only a hint: nothing is decided by it.
 */
export const Suspect = defineMethod<string>('Suspect');

export const ControlledShutdown = defineMethod<
  { readonly brokerId: number; readonly brokerEpoch: number },
  {
    readonly errorCode: number;
    /** Partitions that it still leads, though another live replica could catch up and take them. */
    readonly remainingPartitionCount: number;
  }
>('ControlledShutdown');
