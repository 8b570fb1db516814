const SECRET_FILES = [
  /(?:^|\/)\.env[^/]*(?:\/|$)|\.env$/i,
  /(?:^|\/)(?:\.git|\.ssh|\.aws|\.gnupg|node_modules)(?:\/|$)/,
  /\.(?:pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfstate|tfvars)$/i,
  /(?:^|\/)(?:id_(?:rsa|dsa|ecdsa|ed25519)[^/]*|\.(?:npmrc|netrc|pypirc|pgpass|htpasswd|git-credentials))$/i,
  /(?:^|\/)\.?(?:credentials?|secrets?|service[-_]?account[^/]*)(?:\.(?:json|ya?ml|toml|ini|txt|xml|properties))?$/i,
];

/** By its POSIX path alone: never put in a pack, and never sent. */
export function isSecretFile(file: string): boolean {
  return SECRET_FILES.some((pattern) => pattern.test(file));
}
