from convqa.answers import normalised, spelt


def test_answers_have_one_spelling():
    assert [spelt(a) for a in ("10 : 30", "t - shirt", "man ' s")] == ["10:30", "t-shirt", "man's"]
    assert normalised("Two.") == normalised("2")
    assert normalised("on the table") == "on table"
