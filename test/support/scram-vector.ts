const clientNonce = 'rOprNGfwEbeRWgbNEkqO';
const serverNonce = '%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0';
const salt = 'W22ZaJ0SNY7soEsUEjb6gQ==';

/** The SCRAM-SHA-256 exchange in section 3 of RFC 7677. */
export const RFC_7677 = {
  username: 'user',
  password: 'pencil',
  clientNonce,
  serverNonce,
  salt: Buffer.from(salt, 'base64'),
  clientFirst: `n,,n=user,r=${clientNonce}`,
  serverFirst: `r=${clientNonce}${serverNonce},s=${salt},i=4096`,
  clientFinal: `c=biws,r=${clientNonce}${serverNonce},p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=`,
  serverFinal: 'v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=',
};
