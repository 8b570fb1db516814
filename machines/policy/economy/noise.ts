// The closed list of what may be left out. A line that fits none of these stays, whatever it looks like.

export type Family = 'installs' | 'builds' | 'progress' | 'passing tests' | 'repeats';

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(`^(?:${patterns.map(({ source }) => source).join('|')})`);

const FAMILIES: [Family, RegExp][] = [
  [
    'installs',
    anyOf(
      /npm (?:http (?:fetch (?:GET|POST) (?:200|304)|cache) |timing |sill(?:y)? |info run \S+ \w+ \{ code: 0,)/,
      /(?:add|ADD) (?:@[\w.-]+\/)?[\w.-]+ \d+\.\d+\.\d+\S*$/,
      /Progress: resolved \d+, |\[\d\/\d\] (?:Resolving|Fetching|Linking|Building) |➤ YN0013: /,
      /\s*(?:Collecting|Requirement already satisfied:|Using cached|Downloading|Downloaded) \S/,
      /go: (?:downloading|finding|extracting) \S/,
      /(?:Get|Hit):\d+ \S|Selecting previously unselected package |Preparing to unpack |(?:Unpacking|Setting up) \S+ \(/,
      /[\da-f]{12}: (?:Pulling fs layer|Waiting|Verifying Checksum|Download complete|Pull complete|Already exists)$/,
    ),
  ],
  [
    'builds',
    anyOf(
      /\s+(?:Compiling|Checking|Fresh|Documenting) [\w-]+ v\d/,
      /\[ *\d+(?:%|\/\d+)\] (?:Building|Compiling|Linking|Built target) /,
    ),
  ],
  [
    'progress',
    anyOf(
      /(?:remote: )?(?:Counting|Compressing|Receiving|Resolving|Writing|Updating) (?:objects|deltas|files): +\d+%/,
      /\s*(?:[━█]{10}|\[[=#]+>? *\] +\d|\d{1,3}%\|)/,
      /[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏](?: |$)/,
    ),
  ],
  [
    'passing tests',
    anyOf(
      /\s*[✓✔√] (?!.*(?:# (?:SKIP|TODO)|\d (?:skipped|todo)))/,
      / ?PASS {1,2}\S/,
      /test \S.* \.\.\. ok$/,
      /\S+\.py(?:::\S.* PASSED| \.+)(?: +\[ *\d+%\])?$|\.+ +\[ *\d+%\]$/,
      /\s*--- PASS: |ok {2}\t\S+\t(?:\(cached\)|[\d.]+s)$|PASS$|\? {3}\t\S+\t\[no test files\]$/,
    ),
  ],
];

const TAP_PASS = /^\s*ok \d+ (?!.*# (?:SKIP|TODO))/i;
const TAP_DETAIL = /^\s+(?:---|\.\.\.|duration_ms: [\d.]+|type: '(?:test|suite)')$/;
/** These name the test whose output follows, so they are noise only where that test says nothing and passes. */
const ANNOUNCEMENT = /^(?:\s*# Subtest: |=== (?:RUN|PAUSE|CONT) )/;

/** The family of each line, if it has one. */
export function familiesOf(plains: string[]): (Family | undefined)[] {
  let isAfterTapPass = false;
  const families = plains.map((plain) => {
    isAfterTapPass = TAP_PASS.test(plain) || (isAfterTapPass && TAP_DETAIL.test(plain));
    return isAfterTapPass ? 'passing tests' : FAMILIES.find(([, pattern]) => pattern.test(plain))?.[0];
  });
  for (let at = plains.length - 2; at >= 0; at--) {
    if (families[at + 1] === 'passing tests' && ANNOUNCEMENT.test(plains[at] ?? '')) families[at] = 'passing tests';
  }
  return families;
}
