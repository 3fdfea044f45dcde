export { GroupCoordinator } from './group/group-coordinator.ts';
export type { WantedTopic } from './group/offsets/fetch.ts';
export type { GroupSettings } from './group/settings.ts';
