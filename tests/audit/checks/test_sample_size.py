from fraudlab.data.splits import Forward, KFold


def test_find_small_test_set_counts_all_folds(claims, run_check):
    frame = claims[:1200]
    [concern] = run_check("few-frauds", frame)
    assert f"split=kfold tests on all {frame.fraud.sum()}" in concern.message
    assert not run_check("few-frauds", frame, KFold())


def test_find_small_test_set_omits_kfold_under_forward_split(claims, run_check):
    [concern] = run_check("few-frauds", claims[:1200], Forward(), time="loss_date")
    assert "kfold" not in concern.message


def test_find_small_test_set_is_skipped_if_split_fails(claims, run_audit):
    assert "few-frauds" not in run_audit(claims, Forward()).checks
