/** What comes of one token from a client. */
export type SaslStep =
  | { readonly outcome: 'continue'; readonly token: string }
  | { readonly outcome: 'success'; readonly token: string; readonly user: string }
  /** `reason` is for the log alone, and quotes nothing of the token but `user`. */
  | { readonly outcome: 'failure'; readonly reason: string; readonly user?: string };

/** The broker's side of one login. It takes no token after a success or a failure. */
export type SaslServer = (token: string) => SaslStep;
