#include "model/kinds/kinds.h"

static const Kind *const kinds[] = {
    &kind_deployment,
};

const Kind *kind_at(guint index)
{
    return index < G_N_ELEMENTS(kinds) ? kinds[index] : NULL;
}
