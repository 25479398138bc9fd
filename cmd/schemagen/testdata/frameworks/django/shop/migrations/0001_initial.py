from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True
    dependencies = [('people', '0001_initial')]
    operations = [
        migrations.CreateModel(
            name='Purchase',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(max_length=20, null=True)),
                ('total', models.IntegerField()),
                ('placed', models.DateTimeField(db_column='placed_at')),
            ],
        ),
        migrations.AddField(
            model_name='purchase',
            name='customer',
            field=models.ForeignKey(db_column='reader_id', db_index=False, on_delete=models.CASCADE, to='people.reader'),
        ),
        migrations.RenameModel('Purchase', 'Order'),
        migrations.RenameField(model_name='order', old_name='total', new_name='total_cents'),
        migrations.AlterModelTable(name='order', table='orders'),
    ]
