from tests.views.samples import drawn
from varimp_tui.core.messages import advice, remedy
from varimp_tui.core.results.study import CellReport, StudyReport
from varimp_tui.tui.advice import in_study
from varimp_tui.views.layout.look import Look
from varimp_tui.views.studies import study_view


def test_the_error_of_a_stored_study_is_worded_for_its_reader():
    error = "Too few." + advice("To go on, {}.", remedy("folds", 2))
    cell = CellReport(dataset="t", seed=1, status="failed", error=error)
    report = StudyReport.model_validate_json(StudyReport(title="T", status="finished", cells=[cell]).model_dump_json())
    assert "To go on, pass --folds 2." in " ".join(drawn(study_view(report, Look())))
    assert "To go on, set folds to 2." in " ".join(drawn(study_view(report, Look(), in_study)))
    assert report.to_json()["cells"][0]["error"] == error and "messages" not in report.to_json()["cells"][0]
