import type { Setback } from '../../../../machines/contracts/provider.ts';
import { DEEPSEEK_SITE, SETTINGS } from '../../../../machines/contracts/settings.ts';
import { SiteProfile } from '../../../../machines/contracts/site-profile.ts';
import { readJsonObject } from '../../../shared/read-json-object.ts';

/** From public descriptions of the page. It has not been checked against the site. */
const DEEPSEEK: SiteProfile = {
  name: 'DeepSeek',
  newChatUrl: 'https://chat.deepseek.com/',
  composer: 'textarea',
  answer: '.ds-message .ds-assistant-message-main-content, .ds-message .ds-markdown',
  ignore: '.ds-think-content, .md-code-block-banner-wrap, .md-code-block-banner',
  // The model's own words cannot match: in the stream, their quotation marks are escaped.
  finished: {
    requestPath: '/chat/completion$',
    marker: '"(?:response/)?status"\\s*(?:,\\s*"(?:o"\\s*:\\s*"SET"\\s*,\\s*")?v"\\s*)?:\\s*"FINISHED"',
  },
  signInPath: '^/sign_(?:in|up)',
  challenge:
    '#challenge-form, #challenge-stage, #cf-turnstile, #captcha-container, iframe[src*="captcha" i], iframe[src*="challenges.cloudflare.com"]',
  notice:
    "DeepSeek's terms of use are reported to forbid automating its site, and accounts have reportedly been restricted for it. Its API is the supported way in.",
};

/** A profile that cannot be used is never replaced by another: that would send questions to another site. */
export function loadSite(choice: string | null): SiteProfile | Setback {
  if (choice === DEEPSEEK_SITE) return DEEPSEEK;
  const unusable = (problem: string): Setback => ({
    state: 'unavailable',
    cause: `The site profile cannot be used. ${problem} Correct that, or set ${SETTINGS.browserSiteProfile.variable}.`,
  });
  if (choice === null) return unusable('There is a mistake in the settings.');
  const read = readJsonObject(choice) ?? { problem: `${choice} does not exist.` };
  if ('problem' in read) return unusable(read.problem);
  const { data, error } = SiteProfile.safeParse(read.values);
  if (data) return data;
  const problems = error.issues.map((issue) =>
    issue.code === 'unrecognized_keys'
      ? `there is no field "${[...issue.path, issue.keys[0]].join('.')}"`
      : `"${issue.path.join('.')}" must be ${issue.message}`,
  );
  return unusable(`${choice}: ${problems.join('; ')}.`);
}
