const SECRET_ARGUMENT =
  /(password|secret|jaas\.config|keystore\.key|initial\.users)\s*=|--sasl-user[= ][^ ]*=/;

/** Every user of a machine can list arguments. Where the system allows, a title overwrites them. */
export function hideSecretArguments(command: string): void {
  if (SECRET_ARGUMENT.test(process.argv.join(' '))) process.title = `odradek ${command}`;
}
