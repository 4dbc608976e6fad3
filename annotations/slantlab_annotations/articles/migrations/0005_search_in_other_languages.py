from django.db import migrations

_STEMMERS = """arabic armenian basque catalan danish dutch finnish french german greek hindi hungarian indonesian irish
italian lithuanian nepali norwegian portuguese romanian russian serbian spanish swedish tamil turkish yiddish""".split()
_CREATE = """
CREATE TEXT SEARCH DICTIONARY slantlab_{0} (TEMPLATE = snowball, LANGUAGE = {0});
CREATE TEXT SEARCH CONFIGURATION slantlab_{0} (COPY = pg_catalog.simple);
ALTER TEXT SEARCH CONFIGURATION slantlab_{0} ALTER MAPPING FOR asciiword, word WITH slantlab_{0};
"""
_DROP = "DROP TEXT SEARCH CONFIGURATION slantlab_{0}; DROP TEXT SEARCH DICTIONARY slantlab_{0};"


class Migration(migrations.Migration):

    dependencies = [('articles', '0004_given_parts_and_every_word')]

    operations = [
        migrations.RunSQL("".join(map(_CREATE.format, _STEMMERS)), "".join(map(_DROP.format, _STEMMERS))),
    ]
