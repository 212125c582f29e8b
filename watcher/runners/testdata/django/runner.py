from django.test.runner import DiscoverRunner


class Runner(DiscoverRunner):
    def suite_result(self, suite, result, **options):
        print("own reporter")
        return super().suite_result(suite, result, **options)
