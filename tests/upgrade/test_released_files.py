from tests.files.opening import opened


async def test_a_file_that_the_release_stored_opens_by_its_name(old, world):
    await old.start()
    question = old.message("file")
    [result] = await opened(world, "Plan.txt", user=question.user, thread=question)
    assert old.words["file text"] in result
