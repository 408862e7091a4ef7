return reply('done', index_some())
