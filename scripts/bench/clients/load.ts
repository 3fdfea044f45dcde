import type { Stage } from '../stage.ts';

export interface Load {
  readonly topic: string;
  readonly records: number;
  readonly recordBytes: number;
  /** Under names that both clients know. The rest are each client's defaults, with acks=all and idempotence. */
  readonly properties?: Readonly<Record<string, string | number>>;
}

/** A third-party client. Each call checks the count of records, and resolves with the seconds that it took. */
export interface LoadClient {
  produce(stage: Stage, load: Load): Promise<number>;
  /** From the start of the topic. */
  consume(stage: Stage, load: Load): Promise<number>;
}

export function propertyFlags(flag: string, properties: Load['properties'] = {}): string[] {
  return Object.entries(properties).flatMap(([key, value]) => [flag, `${key}=${value}`]);
}

export function megabytes({ records, recordBytes }: Load): number {
  return (records * recordBytes) / 1e6;
}
