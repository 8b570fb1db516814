import { baseName, isProseFile } from '../paths.ts';
import { isSetupFile, isSnapshotFile, isTestCode } from '../weakening-files.ts';
import { languageOf } from './languages.ts';

export type FileKind = 'source' | 'test' | 'prose' | 'config' | 'example' | 'generated' | 'asset';

const ASSET =
  /\.(?:png|jpe?g|gif|webp|avif|bmp|tiff?|ico|icns|svg|psd|eps|pdf|woff2?|[ot]tf|eot|mp[34]|wav|ogg|flac|webm|mov|zip|t?gz|bz2|xz|zst|7z|tar|jar|whl|wasm|node|so|a|o|dll|dylib|exe|class|pyc|mo|bin|dat|db|sqlite3?|np[yz]|pkl|parquet|onnx|docx?|xlsx?|pptx?)$/i;
const GENERATED_NAME =
  /[.-](?:min|bundle)\.\w+$|\.(?:map|lock|lockb|log)$|[.-]lock\.(?:json|ya?ml)$|^(?:go\.sum|npm-shrinkwrap\.json)$|[._](?:pb|pb2|pb2_grpc|g|gen|generated|freezed|[Dd]esigner)\.\w+$/;
const GENERATED_FOLDER =
  /^(?:build|out|target|coverage)\/|(?:^|\/)(?:dist|_*generated_*|_?vendor(?:ed)?|third[-_]?party|\.yarn|\.next)\//;
const TEST_FOLDER =
  /(?:^|\/)(?:_*fixtures?_*|__(?:mocks|snapshots|test)__|testdata|e2e|cypress|(?:tests?|spec)[-_]\w+|\w+[-_.][Tt]ests?|Tests?|androidTest)\//;
const TEST_NAME =
  /[._-](?:tests?|spec|e2e|cy)\.\w+$|^(?:test_.*|conftest\.py|tests\.\w+)$|[a-z](?:Tests?|Spec)\.(?:java|kt|scala|cs|php|swift)$/;
const EXAMPLE =
  /(?:^|\/)_*(?:examples?|demos?|bench(?:es|marks?)?|stories|\.storybook)_*\/|[.-](?:stor(?:y|ies)|bench)\.\w+$/i;
/** Under these, a folder named `example` is part of a package's name. */
const PACKAGE_ROOT = /(?<=^|\/)src\/main\/.*/;
/** Inside a source root, such a folder is a feature of the product. */
const SHOWCASE =
  /^(?:(?!(?:src|app|lib)\/)[^/]+\/)*(?:docs?|documentation|website|samples?|tutorials?|galler(?:y|ies)|playground)\//i;
const PROSE_NAME =
  /\.(?:mdx|qmd|rmd|tex|org|pod|rdoc|pot?|\d)$|^(?:README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE(?:S|LOG)|NEWS|HISTORY|TODO)$/i;
const CONFIG_NAME =
  /^\.|\.config\.\w+$|^(?:setup\.py|CMakeLists\.txt|requirements.*\.txt|.*\.gradle(?:\.kts)?|(?:[Gg]runt|[Gg]ulp)file\.\w+)$/;
/** Source in which we know of no definitions. */
const MARKUP = /\.(?:css|s[ac]ss|less|styl|html?|ejs|hbs|pug|erb|jinja2?|twig|njk|glsl|wgsl|hlsl|asm|s|f90|f|fs|nix)$/i;

/** By its POSIX path alone. */
export function kindOf(path: string): FileKind {
  const name = baseName(path);
  if (ASSET.test(name)) return 'asset';
  if (GENERATED_NAME.test(name) || GENERATED_FOLDER.test(path) || isSnapshotFile(name)) return 'generated';
  if (isTestCode(path) || TEST_FOLDER.test(path) || TEST_NAME.test(name)) return 'test';
  if (CONFIG_NAME.test(name) || isSetupFile(path)) return 'config';
  if (isProseFile(name) || PROSE_NAME.test(name)) return 'prose';
  if (EXAMPLE.test(path.replace(PACKAGE_ROOT, '')) || SHOWCASE.test(path) || name.endsWith('.ipynb')) return 'example';
  return languageOf(name) || MARKUP.test(name) ? 'source' : 'config';
}
