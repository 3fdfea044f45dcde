import type { TopicImage } from '@odradek/metadata';
import type { LogConfig } from '@odradek/storage';
import { parseThrottledReplicas, type ThrottledReplicas } from '../throttle.ts';

const NO_REPLICAS: ThrottledReplicas = () => false;

/** What the local replicas of one topic share: its settings, parsed once, and its traffic. */
export class HostedTopic {
  readonly name: string;
  readonly id: string;
  logConfig: LogConfig;
  throttledLeaders = NO_REPLICAS;
  throttledFollowers = NO_REPLICAS;
  bytesIn = 0;
  bytesOut = 0;
  /** The part of `bytesOut` that followers sent. */
  followerBytesOut = 0;
  readRedirects = 0;
  messagesIn = 0;

  constructor(image: TopicImage, logConfig: LogConfig) {
    this.name = image.name;
    this.id = image.id;
    this.logConfig = logConfig;
    this.configure(image, logConfig);
  }

  configure({ config }: TopicImage, logConfig: LogConfig): void {
    const throttled = (side: string): ThrottledReplicas =>
      parseThrottledReplicas(config[`${side}.replication.throttled.replicas`] ?? '') ?? NO_REPLICAS;
    this.logConfig = logConfig;
    this.throttledLeaders = throttled('leader');
    this.throttledFollowers = throttled('follower');
  }
}
