"""The backup and the vacuum that docs/postgres.md describes."""

from tests.world import marker, on_disk


async def test_a_dump_of_a_running_bot_restores_to_a_working_one(world, postgres, tmp_path):
    question = await world.ask(text := marker())
    postgres.client("pg_dump", "--format=custom", f"--file={tmp_path / 'dump'}")
    await world.stop()
    with postgres.server.database(template="template0") as world.database:
        world.database.client("pg_restore", "--no-owner", tmp_path / "dump")
        await world.start()
        await world.ask("and then?", thread=question)
        await world.stop()
    assert text in world.prompt


async def test_forgotten_text_leaves_the_tables_files_with_a_full_vacuum(world, postgres):
    question = await world.ask(text := marker())
    await world.delete(question)
    [(number,)] = postgres.sql("SELECT oid FROM pg_database WHERE datname = current_database()")
    files = postgres.server.folder / "data" / "base" / str(number)

    postgres.server.administer("CHECKPOINT")
    assert on_disk(files, text)  # which is why the receipt promises less here
    postgres.sql("VACUUM FULL inbox, notes, prompts, checkpoint_blobs, checkpoint_writes")
    postgres.server.administer("CHECKPOINT")
    assert not on_disk(files, text)
