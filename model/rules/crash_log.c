#include "model/rules/crash_log.h"

void finding_attach_crash_log(RuleContext *context G_GNUC_UNUSED, Finding *finding G_GNUC_UNUSED,
                              const Pod *pod G_GNUC_UNUSED)
{
}
