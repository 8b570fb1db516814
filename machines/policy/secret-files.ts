const DATA = '(?:json|jsonc|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties|db|enc|yml\\.enc)';
/** What an editor or a careful person adds to the name of a copy. */
const COPY_SUFFIX = /(?:\.(?:bak|backup|old|orig|save|sw[op])|[~. ])$/;

/** Each is matched against whole segments of the path, so it covers all that lies below too. */
const SECRET_NAMES = [
  String.raw`\.env[^/]*|\.dev\.vars[^/]*|\.flaskenv|\.direnv`,
  String.raw`\.git|\.ues|node_modules`,
  String.raw`\.(?:ssh|aws|azure|gnupg|kube|oci|secrets?|password-store|terraform|terraform\.d)`,
  String.raw`\.config/(?:gcloud|gh|hub|rclone|op|doctl|sops)`,
];

const SECRET_FILES = [
  String.raw`[^/]*\.(?:env|pem|key|p8|p12|pfx|pkcs(?:8|12)|jks|jceks|keystore|keytab|ppk|kdbx?|gpg|pgp|ovpn|keychain(?:-db)?)`,
  String.raw`[^/]*\.(?:tfstate|tfvars|tfvars\.json|kubeconfig|publishsettings|secrets?)`,
  String.raw`id_(?:rsa|dsa|ecdsa|ed25519)(?:[-_][^/.]*)?(?:\.pub)?|ssh_host_\w+_key|kubeconfig(?:\.ya?ml)?|_netrc`,
  String.raw`\.(?:npmrc|yarnrc(?:\.yml)?|netrc|pypirc|pgpass|my\.cnf|mylogin\.cnf|htpasswd|git-credentials|dockercfg|s3cfg|boto)`,
  String.raw`\.(?:terraformrc|vault[-_](?:token|pass(?:word)?(?:\.txt)?)|sentryclirc|databrickscfg|[a-z_]+_history)`,
  String.raw`\.docker/config\.json|\.m2/settings(?:-security)?\.xml|\.gradle/gradle\.properties|\.bundle/config|nuget\.config`,
  String.raw`(?:\.?composer|\.codex|\.pi/agent)/auth\.json|oauth_creds\.json|local\.settings\.json|key(?:store)?\.properties`,
  String.raw`\.?(?:credentials?|secrets?)(?:(?:[-_.][^/]*)?\.${DATA})?|[^/]*[-_.](?:credentials?|secrets?)\.${DATA}`,
  String.raw`(?:service[-_]?account|client[-_]secret|[^/]{0,100}firebase-adminsdk)[^/]*\.json`,
  String.raw`secrets/(?!package|tsconfig|requirements)[^/]*\.(?:txt|json|ya?ml|enc)`,
  String.raw`(?:api[-_]?keys?|token|[^/]*[-_](?:key|token))\.(?:txt|json)|passwords?\.(?:txt|csv)|env\.local|\.mcp\.json|wp-config\.php`,
  String.raw`(?:private|secret)[-_.]?key(?:\.(?:asc|der|${DATA}))?`,
];

const SECRET_PATH = new RegExp(`(?:^|/)(?:(?:${SECRET_NAMES.join('|')})(?:/|$)|(?:${SECRET_FILES.join('|')})$)`);

/** By its POSIX path alone: never put in a pack, and never sent. */
export function isSecretFile(file: string): boolean {
  const lower = file.toLowerCase();
  return SECRET_PATH.test(lower) || SECRET_PATH.test(lower.replace(COPY_SUFFIX, ''));
}

/** A key file under any name. */
export function holdsPrivateKey(text: string): boolean {
  return /PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)+[\w+/]{10}|^PuTTY-User-Key-File-/.test(text);
}
