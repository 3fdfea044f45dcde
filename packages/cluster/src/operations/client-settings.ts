import * as v from 'valibot';
import { UserError } from '@odradek/platform';
import type { ClientChoice, ClientSettings } from '../api.ts';
import type { ClusterDescription } from '../local-cluster.ts';
import {
  about,
  anyText,
  checkInput,
  choice,
  dictionary,
  fields,
  optional,
  type Schema,
  text,
} from '../schema.ts';
import {
  javaSettings,
  kafkajsSettings,
  librdkafkaSettings,
  MECHANISMS,
} from '../security/client-settings.ts';
import { readPasswords } from '../security/passwords.ts';
import { operation } from './operation.ts';

const clientChoice = fields({
  user: optional(text(), 'Default: the first.'),
  mechanism: optional(choice(MECHANISMS), 'Default: SCRAM-SHA-256.'),
});

/** It needs only the description and files, so a handle can answer without a call. */
export function clientSettingsOf(cluster: ClusterDescription, chosen: ClientChoice): ClientSettings {
  checkInput(clientChoice, chosen, 'clientSettings');
  const { security = { protocol: 'PLAINTEXT' }, bootstrapServers, dataDirectory } = cluster;
  const { users = [] } = security;
  if (users.length === 0 && (chosen.user ?? chosen.mechanism) !== undefined) {
    throw new UserError('This cluster has no users: start it with the sasl option.');
  }
  const { user = users[0], mechanism = security.mechanism } = chosen;
  checkInput(optional(choice(users)), user, 'clientSettings.user');
  const login = mechanism && readPasswords(dataDirectory)?.users.find(({ username }) => username === user);
  if (user !== undefined && !login) throw new UserError('The cluster is closed, and its passwords are gone.');
  const access = { ...security, bootstrapServers, login: login && { ...login, mechanism } };
  return {
    java: javaSettings(access),
    librdkafka: librdkafkaSettings(access),
    kafkajs: kafkajsSettings(access),
  };
}

export const clientSettings = operation({
  summary: 'Gives all that a client needs to connect, passwords included.',
  input: clientChoice,
  output: fields({
    java: about(dictionary(anyText()), "Properties for Kafka's Java client."),
    librdkafka: about(dictionary(anyText()), 'Properties for the clients that are built on librdkafka.'),
    kafkajs: about(dictionary(v.unknown()), 'Options for `new Kafka()`.'),
  }) as Schema<ClientSettings>,
  run: (cluster, chosen) => clientSettingsOf(cluster.describe(), chosen),
});
