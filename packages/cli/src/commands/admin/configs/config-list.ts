import { splitAssignment } from '../common/usage.ts';

/**
 * Parses `a=1,b=[x,y]`. Kafka's tool needs the brackets; here `b=x,y` means the same, since an item with no
 * `=` can only continue the value before it.
 */
export function parseConfigList(text: string): [key: string, value: string][] {
  return text
    .replace(/,\s*$/, '')
    .split(/,(?=[^,=[\]]*=)(?![^[]*\])/)
    .map((item) => splitAssignment(item, '--add-config'))
    .map(([key, value]) => [key, value.trim().replace(/^\[(.*)\]$/, '$1')]);
}
