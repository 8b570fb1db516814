// A host that offers itself as the resident of its folder, and tells its parent what a command would meet.
import { createSupervisor, findResident } from '../../dist/index.js';

const root = process.cwd();
const supervisor = await createSupervisor({ root, offer: true });
process.on('message', async (order) => {
  if (order === 'presence') process.send(await findResident({ root }));
  if (order === 'close') process.send(await supervisor.close().then(() => 'closed'));
});
process.send('offered');
