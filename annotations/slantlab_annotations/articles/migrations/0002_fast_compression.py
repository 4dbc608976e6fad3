"""PostgreSQL's default compression takes longer than all the rest of an import."""

from django.db import migrations

_LZ4_IF_BUILT_IN = """DO $$ BEGIN
    ALTER TABLE articles_article ALTER text SET COMPRESSION lz4, ALTER meta SET COMPRESSION lz4;
    ALTER TABLE articles_searchentry ALTER words SET COMPRESSION lz4;
    ALTER TABLE predictions_prediction ALTER packed SET COMPRESSION lz4;
    ALTER TABLE labelling_assignment ALTER prediction SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL; END $$"""


class Migration(migrations.Migration):
    dependencies = [("articles", "0001_initial"), ("labelling", "0001_initial"), ("predictions", "0001_initial")]
    operations = [migrations.RunSQL(_LZ4_IF_BUILT_IN, migrations.RunSQL.noop)]
