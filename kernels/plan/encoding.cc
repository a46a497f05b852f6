#include "kernels/plan/encoding.h"

#include <xxhash.h>

#include <nlohmann/json.hpp>

#include "kernels/plan/plan.h"
#include "kernels/plan/source.h"

template <>
struct nlohmann::adl_serializer<clsan::kernels::Formula> {
  static void to_json(json& out, const clsan::kernels::Formula& formula) {
    if (formula) out = *formula;
  }
  static void from_json(const json& in, clsan::kernels::Formula& formula) {
    if (!in.is_null()) formula = in.get<clsan::kernels::Polynomial>();
  }
};

namespace clsan::kernels {

// Steps are many, and so go without the names of their members.
void to_json(nlohmann::json& out, const Step& step) {
  out = nlohmann::json::array({step.op, step.number, step.operands, step.bits, step.is_signed});
}
void from_json(const nlohmann::json& in, Step& step) {
  step = {in.at(0), in.at(1), in.at(2), in.at(3), in.at(4)};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Unit, source, options, directory, headers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceMacros, defined, undefined)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLine, file, number, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FlatSource, text, origins, parse_arguments, build_options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FlattenRequest, units, macros, address_bits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FlattenReply, failure, source, included, doubtful)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanRequest, source, kernel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Quotient, dividend, divisor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Comparison, left, kind, right, is_signed, loop)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, object, is_signed, steers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Object, name, space, parameter, size, element_size, read,
                                   written, staged, opaque, tracks_unset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hook, form, line, function, expression, repeatable, action,
                                   space, objects, open, address, offset, size, extent, alignment,
                                   exact, is_volatile, aggregate, staged, inert, own, peeks,
                                   builtin, types, certain, forced, meeting, same_in_all_groups,
                                   guards, guards_suffice)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Script, routines, variables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gap, what, why)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, offset, number, size, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Element, size, fields, typed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Output, elements, unrepeatable, unportable, sees_groups,
                                   makes_integers, approximates, follows_pointers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, failure, refusal, output, kernel, parameters, objects,
                                   hooks, quotients, gaps, steered_by_groups, orders_by_atomics,
                                   orders_by_sub_group, text, script)

// MessagePack, unlike JSON text, carries source that is not valid UTF-8.
template <typename T>
std::string Encode(const T& value) {
  std::string bytes;
  nlohmann::json::to_msgpack(nlohmann::json(value), bytes);
  return bytes;
}

template <typename T>
std::optional<T> Decode(absl::string_view bytes) {
  try {
    return nlohmann::json::from_msgpack(bytes.begin(), bytes.end()).get<T>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

template std::string Encode(const DeviceMacros&);
template std::string Encode(const FlatSource&);
template std::string Encode(const FlattenRequest&);
template std::string Encode(const FlattenReply&);
template std::string Encode(const PlanRequest&);
template std::string Encode(const Plan&);
template std::optional<DeviceMacros> Decode(absl::string_view);
template std::optional<FlatSource> Decode(absl::string_view);
template std::optional<FlattenRequest> Decode(absl::string_view);
template std::optional<FlattenReply> Decode(absl::string_view);
template std::optional<PlanRequest> Decode(absl::string_view);
template std::optional<Plan> Decode(absl::string_view);

uint64_t ContentHash(absl::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace clsan::kernels
