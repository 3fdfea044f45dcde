/** Keys and certificates, as PEM text. */
export interface TlsStores {
  /** Not encrypted. */
  readonly key?: string | undefined;
  /** The key's certificate, then those of its issuers. */
  readonly cert?: string | undefined;
  /** Whom to trust. Default: the public authorities that Node trusts. */
  readonly ca?: string | undefined;
}

export type TlsVersion = 'TLSv1.2' | 'TLSv1.3';

export interface TlsServerOptions extends TlsStores {
  readonly key: string;
  readonly cert: string;
  /** With `requested`, a client may show no certificate, but not an untrusted one. Default `none`. */
  readonly clientAuth?: 'none' | 'requested' | 'required';
  /** Default: both. */
  readonly versions?: readonly TlsVersion[];
  /** By their standard names. Default: Node's. */
  readonly cipherSuites?: readonly string[] | undefined;
}

export interface TlsClientOptions extends TlsStores {
  /** Whether the server's certificate must name the host that was dialed. Default true. */
  readonly verifyHostName?: boolean;
}

export interface TlsPeer {
  /** Of the verified certificate, as Java prints it (RFC 2253). Undefined if the peer showed none. */
  readonly subject: string | undefined;
}

/** The code of a NetworkError for a handshake that failed on its merits, which trying again will not mend. */
export const TLS_FAILURE = 'ETLS';
