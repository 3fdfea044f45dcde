const SECRET_ARGUMENT =
  /(password|secret|jaas\.config|keystore\.key|initial\.users)\s*=|--sasl-user[= ][^ ]*=/;

export const hasSecret = (text: string): boolean => SECRET_ARGUMENT.test(text);

/** Every user of a machine can list arguments. Where the system allows, a title overwrites them. */
export function hideSecretArguments(command: string): void {
  if (hasSecret(process.argv.join(' '))) process.title = `odradek ${command}`;
}
